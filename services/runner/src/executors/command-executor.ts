import { newAnswer, presentAnswer } from './answer.ts';
import type { Executor, ExecutorResult, ExecutorRun } from './executor.ts';
import { describeExit, withCause } from './failure.ts';
import { type ExecutorSetup, Launch, redactFor, runChecked, wasStopped } from './launch.ts';
import { offeredModels } from './models.ts';
import { askForShape } from './output-schema.ts';

/** Any program that takes a prompt on stdin and answers on stdout. */
export function commandExecutor(setup: ExecutorSetup): Executor {
  return {
    name: setup.name,
    path: setup.path,
    resumes: false,
    run: (asked) => runChecked(setup, asked, (run) => runCommand(setup, run)),
    models: async () => offeredModels([], setup),
    redact: (text) => redactFor(setup, text),
  };
}

async function runCommand(setup: ExecutorSetup, run: ExecutorRun): Promise<ExecutorResult> {
  const { prompt, mode, model, outputSchema } = run;
  const launch = new Launch(setup, run, { env: { SYNOD_MODE: mode, SYNOD_MODEL: model } });
  const answer = newAnswer();
  const exit = await launch.toEnd({
    args: setup.config.command?.slice(1) ?? [],
    input: outputSchema ? askForShape(prompt, outputSchema) : prompt,
    onStdout: (text) => answer.push(text),
  });
  await launch.flush();

  const known = presentAnswer(answer, undefined, run, launch.redactor);
  known.risk_flags.push(mode === 'read-only' ? 'read_only_not_enforced' : 'not_sandboxed');
  if (wasStopped(run)) return { ...known, outcome: 'stopped' };
  if (exit.code === 0) return { ...known, outcome: 'completed' };
  const message = withCause(`${setup.name} ${describeExit(exit)}`, launch.lastWords.text);
  return { ...known, outcome: 'failed', failure: { kind: 'failed', message } };
}
