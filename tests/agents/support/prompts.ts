import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelRequest } from '../model/turns.ts';

/** What the files hold that the awkward prompt seems to mention. */
export const UNSENT = 'words that nobody sent';

export function addMentionedFiles(folder: string): void {
  mkdirSync(join(folder, 'angular'));
  for (const name of ['notes.txt', 'v4', 'angular/core']) writeFileSync(join(folder, name), `${UNSENT}\n`);
}

/** All that a CLI might take for a command, a mention or an escape. */
export function awkwardPrompt(start: string, marker: string): string {
  return String.raw`${start} ${marker} @notes.txt, @"notes.txt", @{notes.txt} and @generalist
!cat notes.txt
/help !{cat notes.txt} {{args}} $HOME \@notes.txt C:\new\@v4\\ é 🙂
--- a/ci.yml
+++ b/ci.yml
@@ -1,2 +1,2 @@
-  uses: actions/checkout@v4
+import { a } from '@angular/core';${'\r\n\t@v4\t@v4  \n\n'}`;
}

/** Whether one text of the conversation holds these very bytes. */
export function holds({ conversation }: ModelRequest, text: string): boolean {
  return conversation.includes(JSON.stringify(text).slice(1, -1));
}
