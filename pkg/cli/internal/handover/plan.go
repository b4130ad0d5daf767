// Package handover moves Revisions, and the templates that make them, between
// Headroom and the KPA.
//
// A Plan is made from what the cluster holds now and keeps no state, so a
// handover that was interrupted is finished by making and running another.
package handover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Options say what to move where.
type Options struct {
	// To is annotation.Class or autoscaling.KPA.
	To string
	// Default is the class of a template that names none, or "" if that is not known.
	Default string
	// Implicit leaves the class out of a template where Default is To.
	Implicit bool
	// KeepTemplates moves the Revisions alone.
	KeepTemplates bool
	// Set holds further annotations, by their whole keys, for whatever moves to Headroom.
	Set map[string]string
}

// Plan is all that a handover would change.
type Plan struct {
	To        string `json:"to"`
	Revisions []Edit `json:"revisions"`
	Templates []Edit `json:"templates"`
	// Floors takes off those that an interrupted run has left.
	Floors []Edit `json:"floors,omitempty"`
	// Notes say what will work differently, or is left for the user to do.
	Notes []string `json:"notes"`
	// Lossy is set when something will scale on another metric than before.
	Lossy bool `json:"lossy"`
}

// Empty reports whether there is nothing to change.
func (p *Plan) Empty() bool { return len(p.Revisions)+len(p.Templates)+len(p.Floors) == 0 }

// Plan works out the edits, or says why the class cannot take an object.
func (inv *Inventory) Plan(o Options) (*Plan, error) {
	p := &Plan{To: o.To, Revisions: []Edit{}, Templates: []Edit{}, Notes: []string{}}
	byKey := map[string]*servingv1.Revision{}
	for i := range inv.revisions {
		revision := &inv.revisions[i]
		key := revision.Namespace + "/" + revision.Name
		byKey[key] = revision
		if e := releaseOf(revision); e != nil {
			p.Floors = append(p.Floors, *e)
		} else if _, held := revision.Annotations[undoKey]; held {
			p.note(key, undoKey+" cannot be read, so the min-scale of an earlier migration stays. Set its own by hand, and remove that annotation.")
		}
		if err := p.addRevision(revision, inv.classes[key], o); err != nil {
			return nil, fmt.Errorf("the annotations of Revision %s: %w", revision.Name, err)
		}
	}
	for _, t := range inv.templates {
		key, o := t.meta.Namespace+"/"+t.latest, o
		latest := cmp.Or(byKey[key], &servingv1.Revision{})
		// Where the default may not be read, a Revision can show that it is the HPA's, whose metric needs translating.
		if o.Default == "" && inv.classes[key] == autoscaling.HPA && latest.Annotations[autoscaling.ClassAnnotationKey] == "" {
			o.Default = autoscaling.HPA
		}
		if err := p.addTemplate(t, latest, o); err != nil {
			return nil, fmt.Errorf("the template of %s %s: %w", t.kind, t.meta.Name, err)
		}
	}
	return p, nil
}

// addRevision goes by the PodAutoscaler's class. A Revision that names none
// keeps the one that was the cluster's default when it was made.
func (p *Plan) addRevision(revision *servingv1.Revision, served string, o Options) error {
	named := revision.Annotations[autoscaling.ClassAnnotationKey]
	from := cmp.Or(served, named, o.Default)
	if from == o.To {
		from = cmp.Or(named, from) // An edit that Serving has yet to pass on.
	}
	if from == o.To || o.To == autoscaling.KPA && from != annotation.Class && named != annotation.Class {
		return nil
	}
	t, err := translate(revision.Annotations, from, o, true)
	if err != nil {
		return err
	}
	t.changes[autoscaling.ClassAnnotationKey] = &o.To
	_, owner, _ := strings.Cut(ownerOf(revision), "/")
	p.Revisions = append(p.Revisions, Edit{Kind: kindRevision, Namespace: revision.Namespace, Name: revision.Name, Changes: t.changes, Owner: owner})
	p.take(ownerOf(revision), t)
	return nil
}

func (p *Plan) addTemplate(tmpl template, latest *servingv1.Revision, o Options) error {
	named := tmpl.spec.Annotations[autoscaling.ClassAnnotationKey]
	from, implicit := cmp.Or(named, o.Default), o.Implicit && o.Default == o.To
	// Once the default has changed, only its metric shows that a template was ours.
	switch wasDefault := implicit && named == ""; {
	case wasDefault:
	case from == o.To, o.To == autoscaling.KPA && from != annotation.Class && from != "":
		return nil
	}
	t, err := translate(tmpl.spec.Annotations, from, o, false)
	if err != nil {
		return err
	}
	if implicit {
		t.remove(autoscaling.ClassAnnotationKey)
	} else {
		t.set(autoscaling.ClassAnnotationKey, o.To)
	}
	if len(t.changes) == 0 {
		return nil
	}

	subject := tmpl.meta.Namespace + "/" + tmpl.meta.Name
	switch owner := metav1.GetControllerOfNoCopy(tmpl.meta); {
	case owner != nil:
		p.note(subject, fmt.Sprintf("%s %s owns the template. Before its next change, make this one there: %s", owner.Kind, owner.Name, t.changes))
	case o.KeepTemplates:
		p.note(subject, fmt.Sprintf("The template is kept. Before the next deploy, change it in your manifest: %s", t.changes))
	default:
		p.Templates = append(p.Templates, Edit{tmpl.kind, tmpl.meta.Namespace, tmpl.meta.Name, t.changes, tmpl.spec.Name != "", tmpl.meta.Name})
		p.take(subject, t)
		if live := onlyLive(latest, t.changes.applyTo(tmpl.spec.Annotations)); len(live) > 0 {
			p.note(subject, fmt.Sprintf("The new Revision will lack what was set on %s alone: %s", tmpl.latest, live))
		}
	}
	return nil
}

func translate(annotations map[string]string, from string, o Options, live bool) (*translation, error) {
	t := &translation{have: annotations, changes: Changes{}}
	if o.To == autoscaling.KPA {
		t.toKPA(live)
		return t, nil
	}
	for key, value := range o.Set {
		t.set(key, value)
	}
	return t, t.toHeadroom(from)
}

func (p *Plan) take(subject string, t *translation) {
	p.Lossy = p.Lossy || t.lossy
	for _, text := range t.notes {
		p.note(subject, text)
	}
}

func (p *Plan) note(subject, text string) {
	if note := subject + ": " + text; !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func ownerOf(revision *servingv1.Revision) string {
	if owner := metav1.GetControllerOfNoCopy(revision); owner != nil {
		return revision.Namespace + "/" + owner.Name
	}
	return revision.Namespace + "/" + revision.Name
}

// Lines describes each edit.
func (p *Plan) Lines() (lines []string) {
	for i := range p.Revisions {
		lines = append(lines, fmt.Sprintf("%s, in place: %s", &p.Revisions[i], p.Revisions[i].Changes))
	}
	for i := range p.Floors {
		lines = append(lines, fmt.Sprintf("%s gets its own min-scale back", &p.Floors[i]))
	}
	for i := range p.Templates {
		e := &p.Templates[i]
		line := fmt.Sprintf("%s, with a new Revision: %s", e, e.Changes)
		if e.DropName {
			line += " (and the template's name is cleared)"
		}
		lines = append(lines, line)
	}
	return lines
}
