import { lazy, type ReactNode } from 'react';
import { Route, Switch } from 'wouter';
import { ApprovalPage } from '../approvals/approval-page.tsx';
import { InboxPage } from '../approvals/inbox-page.tsx';
import { BoardPage } from '../board/board-page.tsx';
import { ConnectionPage } from '../connections/connection-page.tsx';
import { ConnectionsPage } from '../connections/connections-page.tsx';
import { DeliberationPage } from '../deliberations/deliberation-page.tsx';
import { RetentionPage } from '../erasure/retention-page.tsx';
import { HarnessPage } from '../harnesses/harness-page.tsx';
import { HarnessesPage } from '../harnesses/harnesses-page.tsx';
import { HomePage } from '../home/home-page.tsx';
import { RunnersPage } from '../runners/runners-page.tsx';
import { RunPage } from '../runs/run-page.tsx';
import { RunsPage } from '../runs/runs-page.tsx';
import { SessionsPage } from '../sessions/sessions-page.tsx';
import { TaskPage } from '../tasks/task-page.tsx';
import { TasksPage } from '../tasks/tasks-page.tsx';
import { TriggerPage } from '../triggers/trigger-page.tsx';
import { TriggersPage } from '../triggers/triggers-page.tsx';
import { NotFound } from '../ui/loaded-page.tsx';

const BuilderPage = lazy(async () => ({
  default: (await import('../builder/builder-page.tsx')).BuilderPage,
}));

const SessionPage = lazy(async () => ({
  default: (await import('../sessions/session-page.tsx')).SessionPage,
}));

const TeamsPage = lazy(async () => ({ default: (await import('../teams/teams-page.tsx')).TeamsPage }));
const TokensPage = lazy(async () => ({ default: (await import('../tokens/tokens-page.tsx')).TokensPage }));

const UsagePage = lazy(async () => ({ default: (await import('../ledger/usage-page.tsx')).UsagePage }));
const AuditPage = lazy(async () => ({ default: (await import('../ledger/audit-page.tsx')).AuditPage }));

const SubscriptionsPage = lazy(async () => ({
  default: (await import('../notifications/subscriptions-page.tsx')).SubscriptionsPage,
}));
const SubscriptionPage = lazy(async () => ({
  default: (await import('../notifications/subscription-page.tsx')).SubscriptionPage,
}));

export function Routes(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={HomePage} />
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
      <Route path="/deliberations/:id">{({ id }) => <DeliberationPage id={id} />}</Route>
      <Route path="/approvals" component={InboxPage} />
      <Route path="/approvals/:id">{({ id }) => <ApprovalPage id={id} />}</Route>
      <Route path="/harnesses" component={HarnessesPage} />
      <Route path="/harnesses/:id">{({ id }) => <HarnessPage id={id} />}</Route>
      <Route path="/harnesses/:id/edit">{({ id }) => <BuilderPage harnessId={id} />}</Route>
      <Route path="/builder">
        <BuilderPage />
      </Route>
      <Route path="/triggers" component={TriggersPage} />
      <Route path="/triggers/:id">{({ id }) => <TriggerPage id={id} />}</Route>
      <Route path="/board" component={BoardPage} />
      <Route path="/tasks" component={TasksPage} />
      <Route path="/tasks/:id">{({ id }) => <TaskPage id={id} />}</Route>
      <Route path="/sessions" component={SessionsPage} />
      <Route path="/sessions/:id">{({ id }) => <SessionPage id={id} />}</Route>
      <Route path="/runners" component={RunnersPage} />
      <Route path="/teams" component={TeamsPage} />
      <Route path="/tokens" component={TokensPage} />
      <Route path="/connections" component={ConnectionsPage} />
      <Route path="/connections/:id">{({ id }) => <ConnectionPage id={id} />}</Route>
      <Route path="/usage" component={UsagePage} />
      <Route path="/audit" component={AuditPage} />
      <Route path="/retention" component={RetentionPage} />
      <Route path="/notifications" component={SubscriptionsPage} />
      <Route path="/notifications/:id">{({ id }) => <SubscriptionPage id={id} />}</Route>
      <Route>
        <NotFound message="There is no page at this address." />
      </Route>
    </Switch>
  );
}
