package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/live/grafana/grafanatest"
	"belay/internal/live/kafka/kafkatest"
	"belay/internal/live/livetest"
	"belay/internal/live/prom/promtest"
)

func TestObservabilityAndKafkaExamplesGiveOneResultOverMCPAndTheShell(t *testing.T) {
	p := newProject(t, nil)
	p.env = slices.Concat(promtest.Start(t, promtest.Shop()).Env(), grafanatest.Start(t, grafanatest.Shop()).Env(), kafkatest.Start(t).Env())
	session := p.serve("--read-only", "--toolsets", "observability,kafka")
	for _, tool := range declared(t, []string{"observability", "kafka"}) {
		text, result := call(t, session, tool.Name, tool.Example)
		if result.IsError {
			t.Fatalf("%s: %s", tool.Name, text)
		}
		equal(t, tool.Name, decode[any](t, text), result.StructuredContent)
		rows := func(text string) []any { return decode[struct{ Rows []any }](t, text).Rows }
		if len(rows(text)) == 0 {
			t.Errorf("%s found nothing: %s", tool.Name, text)
		}
		equal(t, tool.Name, rows(p.belay("call", tool.Name, tool.Example).stdout), rows(text))
	}
}

func TestDoctorAsksPrometheusGrafanaAndKafka(t *testing.T) {
	p := newProject(t, nil)
	p.write("registry.json", fmt.Sprintf(`{"observability": {"prometheus_url": %q, "grafana_url": %q}, "kafka": {"brokers": [%q]}}`,
		promtest.Start(t, promtest.Shop()).URL, grafanatest.Start(t, grafanatest.Shop()).URL, kafkatest.Start(t).ListenAddrs()[0]))
	p.env = []string{"BELAY_REGISTRY=" + p.path("registry.json"), "GRAFANA_TOKEN=" + grafanatest.Token}
	contains(t, p.belay("doctor").stdout, "Prometheus answers; Grafana answers", "Kafka answers; brokers: 3")

	p.env = append(p.env, "GRAFANA_TOKEN=wrong-"+livetest.Canary, "KAFKA_BROKERS="+livetest.Down(t))
	out := p.belay("doctor")
	contains(t, out.stdout, "did not accept the credentials", "GRAFANA_TOKEN", "cannot be reached")
	if out.status == 0 || strings.Contains(out.stdout+out.stderr, livetest.Canary) {
		t.Errorf("status %d: %s%s", out.status, out.stdout, out.stderr)
	}

	p.env = append(p.env, "PROMETHEUS_URL=http://"+livetest.Down(t))
	contains(t, p.belay("doctor").stdout, "; also, ")
}
