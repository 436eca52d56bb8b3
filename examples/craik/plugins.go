package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) pluginCommands() *cobra.Command { return group("plugins", "Add and check plugins") }

func (a *app) usePlugins(context.Context) error { return nil }
