package catalog

import "belay/internal/tool"

func k8sToolset() Toolset {
	return Toolset{Name: "k8s", Tools: func(Env) []tool.Tool { return nil }}
}
