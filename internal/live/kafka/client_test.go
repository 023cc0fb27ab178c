package kafka

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"belay/internal/live/kafka/kafkatest"
)

func TestTheConnectionSendsNoOtherRequest(t *testing.T) {
	cluster := kafkatest.Start(t)
	connection, err := connect(t.Context(), cluster.Settings())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	harmless := []string{"ApiVersions", "SASLHandshake", "SASLAuthenticate", "Metadata", "DescribeConfigs", "ListOffsets",
		"ListGroups", "FindCoordinator", "DescribeGroups", "ConsumerGroupDescribe", "OffsetFetch"}
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if name := kmsg.NameForKey(request.Key()); !slices.Contains(harmless, name) {
			t.Errorf("%s reached the broker", name)
		}
		return nil, nil, false
	})
	for key := range int16(kmsg.MaxKey + 1) {
		if request := kmsg.RequestForKey(key); request != nil && !slices.Contains(harmless, kmsg.NameForKey(key)) {
			if _, err := connection.SeedBrokers()[0].Request(t.Context(), request); err == nil {
				t.Errorf("%s was sent", kmsg.NameForKey(key))
			}
		}
	}
	if _, err := connection.SeedBrokers()[0].Request(t.Context(), kmsg.NewPtrMetadataRequest()); err != nil {
		t.Error(err)
	}
}
