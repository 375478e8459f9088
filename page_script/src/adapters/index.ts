/** The engine's chunk: page tools and adapters. */

import { defineChunk } from "../chunks.ts";
import type { EngineHost, EngineTool, StartEngine } from "../engine.ts";
import { Failure } from "../wire/failures.ts";
import { LoginWatch } from "./login/watch.ts";
import { pageTools } from "./page-tools.ts";
import { Site } from "./site.ts";
import { loadAdapters } from "./steps/index.ts";

function adopted(tool: EngineTool, host: EngineHost): EngineTool {
  const guarded =
    <Parts extends unknown[], Value>(work: (...parts: Parts) => Value) =>
    async (...parts: Parts): Promise<Awaited<Value>> => {
      try {
        return await work(...parts);
      } catch (thrown) {
        throw thrown instanceof Failure ? host.adopt(thrown) : thrown;
      }
    };
  return { ...tool, execute: guarded(tool.execute), preview: tool.preview && guarded(tool.preview) };
}

const start: StartEngine = async (settings, host) => {
  const site = new Site(settings);
  const adapters = await loadAdapters(site, settings, host.signal);
  const offered = [...adapters.flatMap((adapter) => adapter.tools), ...pageTools(site, settings)];
  const tools = offered.filter(({ name }, at) => offered.findIndex((tool) => tool.name === name) === at);
  const login = new LoginWatch(site, settings, host, adapters.find(({ rule }) => rule)?.rule);
  await login.start();
  return tools.map((tool) => adopted(site.secrets.guard(login.guard(tool)), host));
};

defineChunk("engine", start);
