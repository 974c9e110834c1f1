import { historyLines, isJsonObject, riskInWords } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { Erase } from '../erasure/erase.tsx';
import { count, counted, dollars, taskName, words } from '../text/format.ts';
import { adviceIn } from '../text/refusal.ts';
import { visible } from '../text/visible.ts';
import { ArtifactById } from '../ui/artifact.tsx';
import { DenialsNotice } from '../ui/denials.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Card, Facts, Page, Section } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Fold, Id, Log, Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { CancelTask, RevertNotice, RevertTask, type TaskResult } from './task-actions.tsx';
import { durationOf, standingOf } from './tasks-page.tsx';

function awaitsRunner({ status, changed_files_available }: TaskResult): boolean {
  return status === 'INTERRUPTED' && !changed_files_available;
}

export function TaskPage({ id }: { id: string }): ReactNode {
  const task = useRead(
    'getTaskResult',
    { run_id: id, include_output: true, raw: true },
    { live: (found) => !found.is_terminal || found.revert_pending || awaitsRunner(found) },
  );
  return <LoadedPage from={task}>{(found) => <TaskView task={found} />}</LoadedPage>;
}

function TaskView({ task }: { task: TaskResult }): ReactNode {
  const { error, usage } = task;
  const [warnings, setWarnings] = useState<string[]>([]);
  const revert = useAction('revertSubagentRun', 'revert the task', (answer) => setWarnings(answer.warnings));
  const cautions = [...task.risk_flags.map(riskInWords), ...task.warnings];
  const prompt = isJsonObject(task.raw?.order) && task.raw.order.prompt;
  return (
    <Page
      title={taskName(task)}
      trail={[['Tasks', '/tasks']]}
      status={standingOf(task)}
      actions={
        task.is_terminal ? (
          <>
            <RevertTask task={task} revert={revert} />
            <Erase noun="task" id={task.run_id} />
          </>
        ) : (
          <CancelTask task={task} />
        )
      }
    >
      <RevertNotice task={task} revert={revert} warnings={warnings} />
      {error && (
        <Notice tone="bad" title={`${words(task.status)} (${error.code})`}>
          <Text>{[error.message, adviceIn(error.hint)].filter(Boolean).join('\n')}</Text>
        </Notice>
      )}
      <DenialsNotice denials={task.sandbox_denials} />
      {cautions.length > 0 && (
        <Notice tone="waiting" title="Take note">
          <Text>{cautions.join('\n')}</Text>
        </Notice>
      )}
      <div className="split">
        <div className="stack">
          {!task.is_terminal && <LiveOutput id={task.run_id} />}
          {typeof prompt === 'string' && (
            <Card title="Prompt">
              <Text>{prompt}</Text>
            </Card>
          )}
          {task.is_terminal && <Result task={task} />}
        </div>
        <Card title="Details">
          <Facts
            of={{
              Agent: task.agent,
              Model: task.model,
              Mode: task.mode,
              Project: task.project,
              Workspace: task.workspace !== '.' && task.workspace,
              Thread: task.thread,
              Runner: task.runner && <Link href="/runners">{visible(task.runner)}</Link>,
              Team: task.team,
              'Started by': task.started_by,
              Started: <When at={task.created_at} />,
              Duration: durationOf(task),
              Tokens: usage && count(usage.tokens),
              Cost:
                typeof usage?.cost_usd === 'number' &&
                `${dollars(usage.cost_usd)}${usage.estimated ? ' (estimated)' : ''}`,
              Task: <Id label="task id">{task.run_id}</Id>,
            }}
          />
        </Card>
      </div>
    </Page>
  );
}

function LiveOutput({ id }: { id: string }): ReactNode {
  const status = useRead('getTaskStatus', { run_id: id }, { live: true });
  return (
    <Card title="Latest output">
      <Loaded from={status}>
        {({ recent_output_tail, queue_reason }) =>
          recent_output_tail ? (
            <Log label="Output">{recent_output_tail}</Log>
          ) : (
            <p className="muted">{queue_reason ?? 'The agent has written nothing yet.'}</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Result({ task }: { task: TaskResult }): ReactNode {
  const { summary, artifacts } = task;
  const logs = Object.entries({
    'What the agent did': task.executor_log,
    stdout: task.stdout,
    stderr: task.stderr,
  });
  return (
    <>
      <Card title="Answer">
        {summary ? <Markdown>{summary}</Markdown> : <p className="muted">The agent gave none.</p>}
        {artifacts.map(({ artifact_id }) => (
          <ArtifactById key={artifact_id} id={artifact_id} />
        ))}
        {logs.map(
          ([name, text]) =>
            text && (
              <Fold key={name} summary={name}>
                <Log label={name}>{text}</Log>
              </Fold>
            ),
        )}
      </Card>
      <Changes task={task} />
    </>
  );
}

function Changes({ task }: { task: TaskResult }): ReactNode {
  const { change_set, diff_summary } = task;
  if (task.started_at && !task.changed_files_available)
    return (
      <Card title="Changes">
        <p className="muted">
          {awaitsRunner(task) ? 'They are not known until its runner is back.' : 'They are not known.'}
        </p>
      </Card>
    );
  const lists = Object.entries({
    "In git's index": task.index_changes,
    "In git's history, and kept by a revert": historyLines(task.commits, task.ref_changes),
    'Ignored by git, and not revertible': task.ignored_changes,
    'Written after the agent had ended, and left by a revert': task.later_changes,
  });
  const isUntouched = lists.every(([, lines]) => lines.length === 0);
  return (
    <Card
      title="Changes"
      aside={diff_summary.files > 0 && <span className="muted">{counted(diff_summary.files, 'file')}</span>}
    >
      {change_set ? (
        <ArtifactById id={change_set} open />
      ) : (
        <Text>
          {task.changed_files.join('\n') ||
            (isUntouched ? 'It changed no files.' : 'It changed only what is listed here.')}
        </Text>
      )}
      {lists.map(
        ([title, lines]) =>
          lines.length > 0 && (
            <Section key={title} title={title}>
              <Text code>{lines.join('\n')}</Text>
            </Section>
          ),
      )}
    </Card>
  );
}
