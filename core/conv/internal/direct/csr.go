package direct

import (
	"sync/atomic"

	"ndops/core/internal/ints"
	"ndops/native/pool"
	"ndops/native/status"
)

// Indices is a vector of int32 or int64.
type Indices struct {
	Address      uintptr
	Stride, Size int // bytes
}

// At returns element i.
func (x *Indices) At(i int) int {
	if x.Size == 4 {
		return int(*element[int32](x.Address + uintptr(i*x.Stride)))
	}
	return int(*element[int64](x.Address + uintptr(i*x.Stride)))
}

// Sparse is a batch of images as a CSR matrix, with a row for each image.
type Sparse struct {
	Shape            [4]int
	Offsets, Columns Indices
	Values           Indices // their bits
	Entries          int
	// Sorted means that no row's columns ever decrease.
	Sorted bool
}

// A scan checks the columns of a Sparse, some images to a task.
type scan struct {
	Sparse
	images   cut
	unsorted atomic.Bool
	// bad is one more than the first entry that is out of range, or 0.
	bad atomic.Int64
}

var scans pool.Recycler[scan]

// Check refuses offsets and columns that are out of range, and sets Sorted.
func (s *Sparse) Check(c *pool.Call, name string) error {
	images := s.Shape[0]
	for i, previous := 0, 0; i <= images; i++ {
		offset := s.Offsets.At(i)
		if offset < previous || offset > s.Entries {
			return status.Errorf(status.Value, "offset %d of %s is %d, but must be from %d to the %d entries", i, name, offset, previous, s.Entries)
		}
		previous = offset
	}
	if images == 0 {
		return nil
	}
	j := scans.Get()
	defer scans.Put(j)
	*j = scan{Sparse: *s, images: cut{images, ints.CeilDiv(images, s.Entries>>15+1)}}
	if err := c.Run(j, j.images.count(), c.Workers(s.Entries, 0)); err != nil {
		return err
	}
	if k := int(j.bad.Load()) - 1; k >= 0 {
		return status.Errorf(status.Value, "entry %d of %s has column %d, but images of shape (%d, %d, %d) have %d columns",
			k, name, s.Columns.At(k), s.Shape[1], s.Shape[2], s.Shape[3], s.Shape[1]*s.Shape[2]*s.Shape[3])
	}
	s.Sorted = !j.unsorted.Load()
	return nil
}

// Do checks some images.
func (j *scan) Do(w *pool.Worker, task int) {
	images, columns, sorted := j.images.take(&task), uint(j.Shape[1]*j.Shape[2]*j.Shape[3]), true
	for image := images.first; image < images.first+images.n; image++ {
		k, end := j.entriesOf(image)
		for previous := 0; k < end && (k%(1<<18) != 1<<17 || !w.Stopped()); k++ {
			column := j.Columns.At(k)
			if uint(column) >= columns {
				for bad := j.bad.Load(); (bad == 0 || bad > int64(k)) && !j.bad.CompareAndSwap(bad, int64(k+1)); {
					bad = j.bad.Load()
				}
				return
			}
			sorted, previous = sorted && column >= previous, column
		}
	}
	if !sorted {
		j.unsorted.Store(true)
	}
}

// entriesOf stays within the vectors even if the caller changes the offsets during the call.
func (s *Sparse) entriesOf(image int) (first, end int) {
	return max(s.Offsets.At(image), 0), min(s.Offsets.At(image+1), s.Entries)
}

// each visits an image's entries within a box, in stored order. Channels count from the box's first.
func (s *Sparse) each(w *pool.Worker, image int, channels, rows, cols interval, visit func(channel, row, col int, value uint64)) {
	width, plane := s.Shape[3], s.Shape[2]*s.Shape[3]
	k, end := s.entriesOf(image)
	for seen := 1; k < end && (seen%4096 != 0 || !w.Stopped()); seen++ {
		column := uint(s.Columns.At(k))
		channel, rest := int(column/uint(plane)), column%uint(plane)
		row, col := int(rest/uint(width)), int(rest%uint(width))
		switch {
		case uint(channel-channels.first) < uint(channels.n) && uint(row-rows.first) < uint(rows.n) && uint(col-cols.first) < uint(cols.n):
			visit(channel-channels.first, row, col, uint64(s.Values.At(k)))
			k++
			continue
		case !s.Sorted:
			k++
			continue
		case channel >= channels.first+channels.n:
			return
		case channel < channels.first:
			channel, row = channels.first, rows.first
		case row >= rows.first+rows.n:
			channel, row = channel+1, rows.first
		case row < rows.first:
			row = rows.first
		case col >= cols.first:
			row++
		}
		k = s.seek(k+1, end, channel*plane+row*width+cols.first)
	}
}

// seek finds the first entry from k on whose column is at least the given one. It gallops, since that is mostly near.
func (s *Sparse) seek(k, end, column int) int {
	stride := 1
	for ; k+stride < end && s.Columns.At(k+stride) < column; stride *= 2 {
		k += stride
	}
	for end = min(k+stride, end); k < end; {
		if middle := (k + end) / 2; s.Columns.At(middle) < column {
			k = middle + 1
		} else {
			end = middle
		}
	}
	return k
}
