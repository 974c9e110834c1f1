export * from '@synod/connector/testing';
export { builtCli, type CliResult, repositoryRoot, resultOf, runCli, ServerProcess, version } from './cli.ts';
export { connectMcp, connectStdioMcp, type McpClient, type McpGeneration, mcpGenerations } from './mcp.ts';
export { expectRefusal } from './refusals.ts';
export { pathWithoutAgents, type RunnerPlan, scriptExecutor, type TestRunner } from './runner.ts';
export { describeOnBothBackings } from './suite.ts';
export type { Synod, TestClient } from './synod.ts';
