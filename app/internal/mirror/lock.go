package mirror

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// Each mirror has two lock files beside it. Closing the file releases a lock, and so does a crash.
const (
	useLock   = ".use"   // shared by its users; its time is that of the last use
	fetchLock = ".fetch" // held while its refs change

	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX
)

// tryLock returns nil if someone else has the lock.
func tryLock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// awaitLock polls, since a blocked flock can't be cancelled.
func awaitLock(ctx context.Context, path string, how int) (*os.File, error) {
	for {
		if file, err := tryLock(path, how); file != nil || err != nil {
			return file, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
