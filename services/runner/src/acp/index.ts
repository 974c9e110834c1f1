export { subagentsConfig } from './config.ts';
export type { Conversation } from './conversation.ts';
export type { ConversationEvent } from './plan.ts';
export { findSubagents, type Subagents } from './subagents.ts';
