package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Limits on an event that an app names itself.
const (
	MaxAppNameBytes  = 200
	MaxAppValueBytes = 1 << 20
)

// NewAppEvent returns a CUSTOM event with an app's own name. An empty value is null.
func NewAppEvent(name string, value []byte) (*Custom, error) {
	text := strings.TrimSpace(strings.TrimPrefix(strings.ToValidUTF8(string(value), "\ufffd"), "\ufeff"))
	switch {
	case name == "" || len(name) > MaxAppNameBytes || Printable(name) != name || strings.ContainsAny(name, " \t\n"):
		return nil, fmt.Errorf("an event's name is one word of at most %d bytes, such as my-app:progress", MaxAppNameBytes)
	case IsReserved(name) || strings.HasSuffix(name, ".session-id"):
		return nil, fmt.Errorf("only runwire may send %q; give the event a name of your own", name)
	case len(value) > MaxAppValueBytes:
		return nil, fmt.Errorf("an event's value may have at most %d MiB", MaxAppValueBytes>>20)
	case text == "":
		text = "null"
	case !json.Valid([]byte(text)):
		return nil, errors.New(`an event's value must be JSON; put text in double quotes, as in '"done"'`)
	}
	return NewCustom(RawValue{Name: name, JSON: json.RawMessage(text)}), nil
}
