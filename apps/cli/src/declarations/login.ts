import type { Command } from 'commander';
import type { Finish } from './client-command.ts';

const URL_ARGUMENT = ['[url]', "The gateway's URL. By default, SYNOD_URL."] as const;

export function declareLogin(program: Command, finish: Finish): void {
  finish(
    program
      .command('login')
      .description("Sign in with the organisation's identity provider, in a browser on any device.")
      .argument(...URL_ARGUMENT),
    {
      examples: ['synod login https://synod.example.com'],
      isRemote: true,
      load: async () => (await import('../client/login.ts')).login,
    },
  );

  finish(
    program
      .command('logout')
      .description('Forget the sign-in, and have the identity provider revoke it.')
      .argument(...URL_ARGUMENT),
    {
      examples: ['synod logout'],
      isRemote: true,
      load: async () => (await import('../client/login.ts')).logout,
    },
  );
}
