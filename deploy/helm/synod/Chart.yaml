apiVersion: v2
name: synod
description: Coordinates AI agents over MCP with versioned, durable workflows.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
