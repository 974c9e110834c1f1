import type { Command } from 'commander';
import type { Context } from '../client/context.ts';
import { defaultDataOf, type Invocation } from '../invocation.ts';
import { dataOption } from './options.ts';

/** Takes the command's arguments, then its options. */
type Handler = (context: Context, ...args: never[]) => Promise<void>;

export interface ClientCommand {
  examples: string[];
  load(): Promise<Handler>;
  /** In place of the usual description of `--json`. False if the command has no such option. */
  json?: string | false;
  /** It has nothing to do with a local server, and so takes no `--data`. */
  isRemote?: boolean;
}

/** Finishes the declaration of a command that calls Synod's operations. */
export type Finish = (command: Command, declaration: ClientCommand) => void;

export function examplesText(...examples: string[]): string {
  return ['', 'Examples:', ...examples.map((example) => `  $ ${example}`)].join('\n');
}

export function finisher(invocation: Invocation): Finish {
  return (command, { examples, load, isRemote, json = 'Print the result as JSON.' }) => {
    if (json) command.option('--json', json);
    if (!isRemote) command.addOption(dataOption('Use the local server with this data folder.'));
    command.addHelpText('after', examplesText(...examples)).action(async () => {
      const [{ perform }, handler] = await Promise.all([import('../client/perform.ts'), load()]);
      const options = command.opts();
      await perform(invocation, { ...options, defaultData: defaultDataOf(invocation) }, (context) =>
        handler(context, ...([...command.processedArgs, options] as never[])),
      );
    });
  };
}
