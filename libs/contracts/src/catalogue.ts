import type { Operation } from './operation.ts';
import * as admin from './operations/admin.ts';
import * as approvals from './operations/approvals.ts';
import * as artifacts from './operations/artifacts.ts';
import * as auth from './operations/auth.ts';
import * as board from './operations/board.ts';
import * as changes from './operations/changes.ts';
import * as connections from './operations/connections.ts';
import * as council from './operations/council.ts';
import * as erasure from './operations/erasure.ts';
import * as harness from './operations/harness.ts';
import * as ledger from './operations/ledger.ts';
import * as manyRuns from './operations/many-runs.ts';
import * as runs from './operations/runs.ts';
import * as sessionReads from './operations/session-reads.ts';
import * as sessionTurns from './operations/session-turns.ts';
import * as sessions from './operations/sessions.ts';
import * as subscriptions from './operations/subscriptions.ts';
import * as tasks from './operations/tasks.ts';
import * as teams from './operations/teams.ts';
import * as triggers from './operations/triggers.ts';
import * as work from './operations/work.ts';
import * as harnessWork from './runners/harness-work.ts';
import * as offers from './runners/offers.ts';
import * as runner from './runners/operations.ts';
import * as server from './runners/server.ts';
import * as runnerSessions from './runners/session-operations.ts';

function isOperation(value: unknown): value is Operation {
  return typeof value === 'object' && value !== null && 'toolset' in value;
}

function declaredIn(...modules: object[]): readonly Operation[] {
  return modules
    .flatMap((module): unknown[] => Object.values(module))
    .filter(isOperation)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Every public operation, sorted by name. */
export const operations = declaredIn(
  admin,
  approvals,
  artifacts,
  auth,
  board,
  changes,
  connections,
  subscriptions,
  council,
  erasure,
  harness,
  offers,
  ledger,
  manyRuns,
  runs,
  server,
  sessionReads,
  sessions,
  sessionTurns,
  tasks,
  teams,
  triggers,
  work,
);

/** What only runners call. They are called like the others, but never listed as tools. */
export const runnerOperations = declaredIn(harnessWork, runner, runnerSessions);

/** The name that an operation is listed under as a tool: some MCP clients fail on dots. */
export function underscored(name: string): string {
  return name.replaceAll('.', '_');
}

const bySpelling = new Map(
  [...operations, ...runnerOperations].flatMap((op) => [
    [op.name, op] as const,
    [underscored(op.name), op] as const,
  ]),
);

export function findOperation(name: string): Operation | undefined {
  return bySpelling.get(name);
}
