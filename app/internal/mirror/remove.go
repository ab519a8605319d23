package mirror

import (
	"os"
	"path/filepath"
	"strconv"
)

// Remove deletes the mirror of the repository with the id, unless it is in use.
func (c Cache) Remove(id int64) error {
	dir := filepath.Join(c.Dir, strconv.FormatInt(id, 10)+".git")
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return nil
	}
	lock, err := tryLock(dir+useLock, exclusive)
	if lock == nil {
		return err
	}
	defer lock.Close()
	return os.RemoveAll(dir)
}
