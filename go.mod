module moontrace

go 1.27.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/google/pprof v0.0.0-20261213200306-ca7c90aa472b
	github.com/mattn/go-runewidth v0.0.35
	github.com/ncruces/go-strftime v1.3.0
	github.com/peterh/liner v1.2.3
	github.com/rogpeppe/go-internal v1.16.0
	github.com/twitchyliquid64/golang-asm v0.15.1
	golang.org/x/arch v0.34.0
	golang.org/x/sys v0.51.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/clipperhouse/uax29/v2 v2.7.1 // indirect
	golang.org/x/tools v0.54.0 // indirect
)
