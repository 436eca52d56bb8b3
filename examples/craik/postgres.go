package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) homeCommands() *cobra.Command { return group("home", "Move a home to another store") }

func (a *app) usePostgres(context.Context) error { return nil }
