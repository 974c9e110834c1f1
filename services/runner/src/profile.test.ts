import { expect, test } from 'vitest';
import { settingsSchema } from './config/schema.ts';
import { shownSettings } from './profile.ts';

test("the settings are shown without the values of variables or of an MCP server's headers", () => {
  const docs = { url: 'https://docs.example/mcp?key=one', headers: { Authorization: 'Bearer two' } };
  const settings = settingsSchema.parse({
    executors: { claude: { env: { A: 'three' }, mcp_servers: { docs } } },
  });
  expect(shownSettings(settings, { variables: {}, secrets: [] }).executors).toEqual({
    claude: {
      env: { A: '[hidden]' },
      mcp_servers: { docs: { url: 'https://docs.example/mcp', headers: { Authorization: '[hidden]' } } },
    },
  });
});
