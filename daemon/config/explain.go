package config

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// explain words the decoder's error for someone who knows neither Go nor UTF-8.
func explain(bad *toml.DecodeError, text []byte) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	for goType, want := range map[string]string{
		"int": "a number, without quotes", "bool": "true or false, without quotes", "[]string": `a list, such as ["a", "b"]`,
	} {
		if strings.HasSuffix(message, " of type "+goType) {
			return "the value should be " + want
		}
	}
	// The decoder names one byte of a no-break space or a curly quote.
	row, column := bad.Position()
	if lines := bytes.Split(text, []byte("\n")); row >= 1 && row <= len(lines) && column >= 1 && column <= len(lines[row-1]) {
		if r, size := utf8.DecodeRune(lines[row-1][column-1:]); size > 1 {
			return fmt.Sprintf("%#U does not belong in column %d: type the line again with plain spaces and quotes", r, column)
		}
	}
	return message
}
