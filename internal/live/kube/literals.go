package kube

import (
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"belay/internal/guard"
	"belay/internal/secret"
)

// literals are the credentials that are written in a pod's own env.
type literals []string

// literalsOf leaves out those that could be an ordinary word.
func literalsOf(pod *corev1.Pod) literals {
	var found literals
	for m := range members(pod) {
		for _, v := range m.Env {
			if secret.NamesSecret(v.Name) && secret.InField(v.Name, v.Value) {
				found = append(found, v.Value)
			}
			for _, s := range secret.Spans("", v.Value) { // such as the password in a URL
				found = append(found, v.Value[s.Start:s.End])
			}
		}
	}
	return slices.DeleteFunc(found, func(s string) bool {
		return len(s) < 8 || !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLower(r) })
	})
}

// hide cleans a text that the pod produced, and masks them however it quotes them.
func (l literals) hide(text string) string {
	text = guard.Clean(text)
	for _, literal := range l {
		text = strings.ReplaceAll(text, literal, guard.Redacted)
	}
	return text
}

// hideInStatus applies hide to the status of a pod, which quotes its programs.
func hideInStatus(raw object) (literals, error) {
	var pod corev1.Pod
	if err := convert(raw, &pod); err != nil {
		return nil, err
	}
	l := literalsOf(&pod)
	mapTexts(raw["status"], l.hide)
	return l, nil
}
