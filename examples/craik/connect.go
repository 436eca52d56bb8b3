package main

import (
	"github.com/spf13/cobra"
)

func (a *app) connectCommands() *cobra.Command { return group("connect", "Check a shared backend") }
