import {
  type Call,
  Refusal,
  type RunnerProfile,
  type TaskOrder,
  type ThreadEvent,
  threadStream,
} from '@synod/contracts';
import { type Environment, Repository, streamKeyOf } from '@synod/eventing';

type Thread = NonNullable<TaskOrder['thread']>;
type Home = Pick<ThreadEvent, 'runner_id' | 'runner'>;

/** A thread belongs to one principal, team, workspace and agent. */
export function threadKeyOf(
  principal: string,
  name: string,
  order: Omit<TaskOrder, 'thread'>,
  team?: string,
): string {
  return streamKeyOf(principal, order.project, order.workspace, order.agent, name, ...(team ? [team] : []));
}

export function nothingToResume(thread: string | undefined): Refusal {
  return new Refusal(
    'state.conflict',
    thread === undefined
      ? 'There is nothing to continue without a thread.'
      : `The thread ${JSON.stringify(thread)} has nothing to resume with this workspace and agent.`,
    'Name the thread, workspace and agent of an earlier task, or set session_policy to auto.',
  );
}

/** A thread stays with its runner. Only starting it over can move it. */
export function placeThread(
  home: Home | undefined,
  thread: Thread,
  able: [RunnerProfile, ...RunnerProfile[]],
): ThreadEvent[] {
  if (home && able.some(({ runner_id }) => runner_id === home.runner_id)) return [];
  if (home && thread.policy !== 'new') {
    throw new Refusal(
      'runner.unavailable',
      `The thread ${JSON.stringify(thread.name)} is on the runner ${home.runner}, which is not connected or no longer offers this.`,
      'Start that runner, or set session_policy to new to start the thread over.',
      { runner: home.runner },
    );
  }
  if (thread.policy === 'continue') throw nothingToResume(thread.name);
  const { runner_id, name } = able[Number.parseInt(thread.key.slice(0, 6), 16) % able.length] ?? able[0];
  return [{ type: 'ThreadPlaced', runner_id, runner: name }];
}

export class ThreadPlaces {
  private readonly repository: Repository<Home | undefined, ThreadEvent>;

  constructor(env: Environment) {
    this.repository = new Repository<Home | undefined, ThreadEvent>(env, {
      kind: threadStream,
      initial: () => undefined,
      evolve: (_, placed) => placed,
      weigh: () => 512,
    });
  }

  /** Resolves to the id of the runner that has the thread, or is to have it. */
  place({ caller }: Call, thread: Thread, able: [RunnerProfile, ...RunnerProfile[]]): Promise<string> {
    return this.repository.execute({
      org: caller.org,
      key: thread.key,
      actor: { principal: caller.principal },
      decide: (home) => placeThread(home, thread, able),
      answer: (home) => (home as Home).runner_id,
    });
  }
}
