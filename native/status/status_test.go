package status

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnErrorKeepsItsKindAndItsOwnText(t *testing.T) {
	err := Errorf(Axis, "axis %d is out of range", 3)
	assert.EqualError(t, err, "axis 3 is out of range")
	assert.ErrorIs(t, err, Axis)
	assert.NotErrorIs(t, err, Value)
	assert.Equal(t, Axis, Of(fmt.Errorf("item 2: %w", err)))
	assert.Equal(t, OK, Of(nil))
	assert.Equal(t, Internal, Of(errors.New("no kind")))
}
