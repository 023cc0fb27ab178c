package catalog

import "belay/internal/tool"

func observabilityToolset() Toolset {
	return Toolset{Name: "observability", Tools: func(Env) []tool.Tool { return nil }}
}
