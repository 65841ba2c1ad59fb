// Command toucher presses prints on libfprint's virtual reader in turn, whenever it is open.
// Usage: toucher SOCKET FILE...
package main

import (
	"context"
	"log"
	"os"
	"time"

	"keyprint/internal/imagefile"
	"keyprint/sensors/fprint/virtual"
)

// pace gives an emulated machine time to judge each touch.
const pace = 4 * time.Second

func main() {
	reader, files := virtual.Reader{Driver: virtual.Image, Socket: os.Args[1]}, os.Args[2:]
	for i := 0; ; i++ {
		img, err := imagefile.Read(files[i%len(files)])
		if err != nil {
			log.Fatal(err)
		}
		if _, err := reader.Send(context.Background(), virtual.Press(img)); err != nil {
			log.Print(err) // it closed in mid-touch
		}
		time.Sleep(pace)
	}
}
