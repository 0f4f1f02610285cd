"""From operands to an executor: allocating results, and plans that repeat a call cheaply."""
