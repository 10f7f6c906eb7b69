package httpapi

// The API server's service proxy drops Authorization, and decodes a path, which breaks a thread id
// with a slash. A request that goes that way is sent to RelayPath, with its path and query in the
// parameter RelayTarget, and its token in HeaderRelayAuthorization.
const (
	RelayPath                = "/relay"
	RelayTarget              = "target"
	HeaderRelayAuthorization = "Runwire-Authorization"
)
