export type { Recovered } from './changes/recovery.ts';
export { ChangeTracker, type OpenWatch } from './changes/tracker.ts';
export type { TaskChanges } from './changes/watch.ts';
export { DECLARATION_REQUEST, readDeclared, splitDeclaration } from './declared.ts';
export { WorkspaceFailure } from './failure.ts';
export { Git } from './git.ts';
export { commitsConfig, misnaming, type ProjectConfig, projectConfig } from './project.ts';
export { FolderTurns } from './turns.ts';
export { Workspaces } from './workspaces.ts';
