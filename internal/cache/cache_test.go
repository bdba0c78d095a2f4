package cache

import (
	"errors"
	"testing"
)

func TestTheOldestValuesMakeRoom(t *testing.T) {
	budget, slots := NewBudget(3*(1000+entryOverhead)), make([]Slot[int], 5)
	for i := range slots {
		for range 2 {
			loaded := slots[i].Get() != nil
			v, err := slots[i].Load(budget, func() (*int, int, error) {
				if loaded {
					t.Errorf("slot %d was loaded twice", i)
				}
				return &i, 1000, nil
			})
			if err != nil || *v != i {
				t.Fatalf("slot %d: %v, %v", i, v, err)
			}
		}
	}
	for i := range slots {
		if held := slots[i].Get() != nil; held != (i >= 2) {
			t.Errorf("slot %d is held: %t", i, held)
		}
	}
}

func TestAFailedLoadIsNotKept(t *testing.T) {
	var s Slot[int]
	failure := errors.New("failure")
	fail := func() (*int, int, error) { return new(int), 8, failure }
	if _, err := s.Load(NewBudget(1<<10), fail); !errors.Is(err, failure) || s.Get() != nil {
		t.Errorf("got %v and kept %v", err, s.Get())
	}
}
