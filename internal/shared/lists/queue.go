package lists

import (
	"sort"
)

// Queue keeps the latest limit items, oldest first. It grows only as it fills.
type Queue[T any] struct {
	items      []T
	head, size int
	limit      int
}

// Len is how many items it holds.
func (q *Queue[T]) Len() int { return q.size }

// Limit is how many it can hold.
func (q *Queue[T]) Limit() int { return q.limit }

// At returns the item that is i after the oldest.
func (q *Queue[T]) At(i int) *T { return &q.items[(q.head+i)%len(q.items)] }

// Last returns the newest item.
func (q *Queue[T]) Last() *T { return q.At(q.size - 1) }

// Push returns the place for a new item, which is the oldest's if the queue is full.
func (q *Queue[T]) Push() *T {
	if q.size == q.limit {
		q.Pop()
	}
	if q.size == len(q.items) {
		grown := make([]T, min(q.limit, max(16, 4*q.size)))
		for i := range q.size {
			grown[i] = *q.At(i)
		}
		q.items, q.head = grown, 0
	}
	q.size++
	return q.Last()
}

// Pop drops the oldest item.
func (q *Queue[T]) Pop() {
	var zero T
	*q.At(0) = zero
	q.head = (q.head + 1) % len(q.items)
	q.size--
}

// Search returns the index of the first item that is past, or the size.
func (q *Queue[T]) Search(past func(*T) bool) int {
	return sort.Search(q.size, func(i int) bool { return past(q.At(i)) })
}

// SetLimit drops the oldest items if they no longer fit.
func (q *Queue[T]) SetLimit(limit int) {
	for q.limit = limit; q.size > limit; {
		q.Pop()
	}
}
