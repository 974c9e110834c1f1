const RISKS = new Map([
  ['read_only_not_enforced', 'Nothing kept the agent from writing.'],
  ['not_sandboxed', 'Nothing kept the agent inside its folder. The sandbox mode strict would.'],
  ['workspace_changed_during_read_only', 'Files changed, although the task was read-only.'],
  ['usage_partial', 'The agent may have used more than is shown.'],
  ['tools_denied', 'The agent was refused a tool that it wanted.'],
  ['summary_truncated', 'The answer was too long, and is cut.'],
  ['changed_files_truncated', 'More files changed than are listed.'],
  ['change_set_truncated', 'The diff of a large file shows only its start. A revert still undoes all of it.'],
  ['git_history_truncated', 'There are more commits or refs than are listed.'],
]);

/** A flag that only a newer runner knows stays as it is. */
export function riskInWords(flag: string): string {
  return RISKS.get(flag) ?? flag;
}

/** How to allow what a sandbox refused: a sentence for hosts and one for paths, if there are any. */
export function denialCures(denials: string[]): string[] {
  const paths = denials.filter((denial) => denial.startsWith('/'));
  return [
    ...(paths.length < denials.length
      ? ["To allow a host, add it to sandbox.allow_hosts in the runner's config."]
      : []),
    ...(paths.length > 0
      ? [
          "To allow a path, add it to sandbox.allow_write in the runner's config. The workspace needs the mode workspace-write.",
        ]
      : []),
  ];
}
