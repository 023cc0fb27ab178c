package catalog

import "belay/internal/tool"

func kafkaToolset() Toolset {
	return Toolset{Name: "kafka", Tools: func(Env) []tool.Tool { return nil }}
}
