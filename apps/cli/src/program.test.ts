import { expect, test } from 'vitest';
import { createProgram } from './program.ts';

test.each([
  'retention set --runs-days 1 --team',
  'connections put chat --type slack --team',
  'subscriptions put gates --connection chat --event run.failed --team',
  'runs start note --team',
  'tokens suspend --org',
  'tokens create ci --role admin --org',
  'approvals list --run',
  'approvals approve approval_1 --digest',
  'harness publish note@2 --digest',
  'harness test a.yaml',
  'harness test a.yaml --junit',
  'harness apply',
  'triggers apply',
])('synod %s refuses empty text, as from a variable that is not set', async (line) => {
  const [group, name, ...rest] = line.split(' ');
  const within = ({ commands }, wanted) => commands.find((command) => command.name() === wanted);
  const command = within(within(createProgram({ version: '0.0.0', homeDir: '/nowhere' }), group), name);
  command.configureOutput({ writeErr() {} });
  await expect(command.parseAsync([...rest, ''], { from: 'user' })).rejects.toThrow('It must not be empty.');
});
