package child

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// outputGrace bounds the wait for the output of a program that has exited,
// whose own children may hold its pipes open.
const outputGrace = time.Second

// An output copies what a program prints. Package exec would too, but would
// then not tell of the program's exit until its pipes were closed.
type output struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
}

func (o *output) attach(cmd *exec.Cmd) (err error) {
	shared := cmd.Stdout == cmd.Stderr
	if cmd.Stdout, err = o.pipeTo(cmd.Stdout); err != nil || shared {
		cmd.Stderr = cmd.Stdout
		return err
	}
	cmd.Stderr, err = o.pipeTo(cmd.Stderr)
	return err
}

func (o *output) pipeTo(to io.Writer) (io.Writer, error) {
	if _, isFile := to.(*os.File); isFile || to == nil {
		return to, nil
	}
	reader, writer, err := openOutput(to)
	if err != nil {
		return nil, err
	}
	o.readers, o.writers = append(o.readers, reader), append(o.writers, writer)
	o.copying.Go(func() {
		defer reader.Close()
		_, _ = io.Copy(to, reader) // it ends with the program, or when finish cuts it short
	})
	return writer, nil
}

func openOutput(to io.Writer) (reader, writer *os.File, err error) {
	if terminal, wanted := to.(*Terminal); wanted {
		if ours, theirs := terminal.Open(); theirs != nil {
			return os.NewFile(uintptr(ours), "terminal"), theirs, nil
		}
	}
	return os.Pipe()
}

// started leaves the writing ends to the program.
func (o *output) started() {
	for _, writer := range o.writers {
		writer.Close()
	}
}

func (o *output) finish() {
	cut := time.AfterFunc(outputGrace, func() {
		for _, reader := range o.readers {
			reader.Close()
		}
	})
	defer cut.Stop()
	o.copying.Wait()
}
