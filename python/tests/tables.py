"""The kernel tables that this processor can run, from the slowest."""

import ndops as nd


def runs(table):
    before = nd.env.isa
    try:
        nd.env.isa = table
    except ValueError:
        return False
    nd.env.isa = before
    return True


TABLES = [table for table in vars(type(nd.env))["isa"].names if runs(table)]
