export * from './forge.ts';
export * from './gitea.ts';
export * from './github.ts';
export * from './gitlab.ts';
