package catalog

import "belay/internal/tool"

func deployTools() []tool.Tool { return nil }

func deployKinds() []Kind { return nil }
