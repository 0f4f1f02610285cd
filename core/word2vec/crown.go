package word2vec

// Every update of hierarchic softmax writes the root of the tree, and the nodes near it nearly as
// often. If workers shared those rows, they would spend more time passing them between cores than
// a second core gains. So each trains a copy of the crown of the tree, and now and then merges it.
const (
	crownNodes   = 32
	wordsToMerge = 128
)

// crownRows is the rows that syn1 has after those of the tree: for each worker its copy, and what
// the copy started from.
func (m *model[T]) crownRows() int { return 2 * m.crown * m.workers }

// crownStart is the first row of the shared crown, and of the worker's copy.
func (l *learner[T]) crownStart() (shared, own int) {
	return l.words - 1 - l.crown, l.words + 2*l.crown*l.worker.Index
}

// useCrown redirects the path to the worker's copy, which is merged first if it is time.
func (l *learner[T]) useCrown() {
	if l.sinceMerge++; l.sinceMerge == wordsToMerge {
		l.sinceMerge = 0
		l.publishCrown()
		l.copyCrown()
	}
	shared, own := l.crownStart()
	for i, node := range l.path {
		if node >= shared {
			l.path[i] += own - shared
		}
	}
}

func (l *learner[T]) copyCrown() {
	shared, own := l.crownStart()
	for i := range l.crown {
		row := l.syn1.Row(own+i, l.width)
		copy(row, l.syn1.Row(shared+i, l.width))
		copy(l.syn1.Row(own+l.crown+i, l.width), row)
	}
}

// publishCrown averages the workers' changes. Their sum would overshoot, since each alone may
// already have gone all the way.
func (l *learner[T]) publishCrown() {
	shared, own := l.crownStart()
	for i := range l.crown {
		change := l.syn1.Row(own+i, l.width)
		l.kernels.Axpy(-1, l.syn1.Row(own+l.crown+i, l.width), change)
		l.kernels.Axpy(1/T(l.workers), change, l.syn1.Row(shared+i, l.width))
	}
}
