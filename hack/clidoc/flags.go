package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flag is one row of a table. Commands share it if they give it the same name, words and default.
type flag struct {
	form, meaning string
	commands      []string
}

func (f flag) isOnlyOf(commands ...string) bool { return slices.Equal(f.commands, commands) }

type flagList []flag

// collect leaves out the persistent flags, which are kubectl's.
func collect(commands []*cobra.Command) flagList {
	var all flagList
	for _, cmd := range commands {
		cmd.Flags().VisitAll(func(defined *pflag.Flag) {
			if cmd.PersistentFlags().Lookup(defined.Name) != nil || cmd.Parent().PersistentFlags().Lookup(defined.Name) != nil {
				return
			}
			row := describe(defined)
			i := slices.IndexFunc(all, func(f flag) bool { return f.form == row.form && f.meaning == row.meaning })
			if i < 0 {
				i, all = len(all), append(all, row)
			}
			all[i].commands = append(all[i].commands, name(cmd))
		})
	}
	return all
}

// only returns the flags that these commands have, and no other.
func (l flagList) only(commands ...string) flagList {
	return slices.DeleteFunc(slices.Clone(l), func(f flag) bool { return !f.isOnlyOf(commands...) })
}

var (
	flagName = regexp.MustCompile(`--[a-z][a-z-]*`)
	markup   = strings.NewReplacer("|", `\|`, "*", `\*`, "$", `\$`)
	noValues = []string{"", "0", "false", "[]"}
)

func describe(f *pflag.Flag) flag {
	form := "`--" + f.Name + "`"
	if f.Shorthand != "" {
		form = "`-" + f.Shorthand + "`, " + form
	}
	_, usage := pflag.UnquoteUsage(f)
	if !slices.Contains(noValues, f.DefValue) {
		usage += " (default: " + f.DefValue + ")"
	}
	return flag{form: form, meaning: flagName.ReplaceAllString(markup.Replace(usage), "`$0`")}
}
