package streamer

import (
	"fmt"
	"strings"
)

// Routes maps each "METHOD PATH" to the verbs that it needs.
func Routes() map[string]string {
	all := map[string]string{}
	for _, r := range routes {
		all[r.method+" "+apiRoot+strings.Replace(r.path, "...", "", 1)] = fmt.Sprint(r.verbs)
	}
	return all
}
