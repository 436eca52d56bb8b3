// Agent is a runner plugin: a small tool-calling coding agent for any server that
// speaks OpenAI's Chat Completions protocol, such as a local llama.cpp, Ollama or vLLM.
// It uses only Craik's public API, so it can be copied as the start of another.
//
//	go build -o /tmp/agent ./examples/agent
//	craik plugins add /tmp/agent --env PATH --env HOME --env OPENAI_BASE_URL --env OPENAI_MODEL --env OPENAI_API_KEY
//	OPENAI_BASE_URL=http://localhost:8080/v1 craik run "Fix the test" --runner agent --allow-write 'src/**'
package main

import (
	"os"

	"github.com/craik-sdk/craik-go/plugins"
)

func main() { plugins.Serve(plugins.Set{Runner: fromEnvironment()}) }

func fromEnvironment() agent {
	a := agent{endpoint{url: os.Getenv("OPENAI_BASE_URL"), key: os.Getenv("OPENAI_API_KEY"), name: os.Getenv("OPENAI_MODEL")}}
	// The model's commands inherit the environment, and have no need of its key.
	_ = os.Unsetenv("OPENAI_API_KEY")
	return a
}
