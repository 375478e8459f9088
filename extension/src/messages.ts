/** What the extension's parts say to each other, and to the shell. `surfaces/extension/surface.py` is the other end. */

/** The DOM events that take the bridge's texts between a page's own world and the carrier's. */
export const UP = "pagewire:up";
export const DOWN = "pagewire:down";

/** On this the page drops every channel, so no call goes on that the shell has given up. */
export const HANG_UP = '["hello"]';

/** In a tab's session storage, the chunk that its documents start with. `install.py` writes the scripts that read it. */
export const KEEP = "pagewire:keep";

/** From the worker to a page's carrier. A string is the bridge's, and null ends the connection for good. */
export type Order = string | { keep: string | null } | null;

/** From a page's carrier to the worker. A string is the bridge's. */
export type Report = string | { touched: boolean; typed: boolean } | { going: string; byLink: boolean };

/** A tab that shows one of the apps' sites, or that the shell has claimed. */
export interface TabState {
  id: number;
  /** That of the shell's tab. */
  key?: string;
  /** Empty at any other site. */
  url: string;
  loading: boolean;
  /** The browser has discarded or frozen the page. */
  asleep: boolean;
  /** The number of the document's connection, or 0. */
  wire: number;
  origin: string;
  /** Where the last document said that it was going. */
  going: string;
  /** The shell or the page began the last load, and not the user. */
  sent: boolean;
  /** The user opened the tab, or has worked in it. */
  held: boolean;
}

export type ShellEvent =
  | ["hello", profile: string]
  | ["switch"]
  | ["granted", origins: string[]]
  | ["tabs", tabs: TabState[], closedKeys: string[]]
  | ["tab", TabState]
  | ["closed", key: string]
  | ["cookies", question: number, digests: Record<string, string>]
  | ["front", id: number];

export type Command =
  | ["elsewhere"]
  | ["sites", origins: string[]]
  | ["status", Status]
  | ["load", key: string, url: string, how: Load]
  | ["claim", key: string, id: number]
  | ["release" | "close" | "show", key: string]
  | ["keep", key: string, chunk: string | null]
  | ["cookies", question: number, url: string]
  | ["bring", wire: number, chunk: string];

/** `careful` spares a page that its user is working in, and `wake` any page that is alive. */
export type Load = "careful" | "wake" | "forced";

export interface Status {
  questions: number;
  /** The sites at which a tab waits for the user's permission. */
  awaited: string[];
  language: string;
}

/** From the worker to the side panel. */
export interface PanelState {
  phase: "connecting" | "no_host" | "stopped" | "starting" | "elsewhere" | "running";
  /** The address of the shell's screens, once the shell has proved itself. */
  url: string;
  /** See `surfaces/screens_key.py`. */
  key: string;
  /** Why the shell or the native host did not start. */
  problem: string;
  /** The apps' sites that the user has not allowed. */
  missing: string[];
  status: Status;
}

export type PanelRequest = "start" | "switch";
