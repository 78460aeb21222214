// What the server sends and takes: see asks.py and messages.py.

declare const jsPsychModule: typeof import("jspsych");

type Point = [number, number];
type PageContent = {
  text: string;
  footer?: string;
  place?: string;
  picture?: string;
  beforeTrials?: boolean;
};
type KeyListener = (key: string, event: KeyboardEvent) => void;

type Welcome = {
  pilot: boolean;
  sessions: number;
  endings: Record<string, Ending>;
  contact: string;
  consent: PageContent[];
  keys: { proceed: string; yes: string; no: string; back: string };
  text: Record<string, string>;
  colours: Record<string, string>;
  font: string;
  platformIds: string[];
  distanceCm: number;
  smallestWindow: Point;
  extentDeg: Point;
  leastDegreePx: number;
};

type Placed = { unit: "deg" | "height"; at: Point };
type ShapePart = Placed & {
  kind: "shape";
  points: string;
  fill: string | null;
  line: string | null;
  line_px: number;
  closed: boolean;
  key: string;
};
type WordsPart = Placed & {
  kind: "words";
  text: string;
  room: [width: number, height: number, letters: number];
  side: number;
  fitting: string[];
};
type PicturePart = Placed & { kind: "picture"; file: string; size: number };
type GratingPart = Placed & { kind: "grating"; colour: string } & Record<
    "size" | "frequency" | "angle" | "contrast" | "phase" | "falloff" | "gamma",
    number
  >;
type Part = ShapePart | WordsPart | PicturePart | GratingPart;

type TrialNode = {
  scene: number;
  seconds: number | null;
  onKey: Record<string, number>;
  onTime: number | null;
};

type Form = { question: string; help: string; refused: boolean } & (
  | { kind: "typing"; typed: string; range: Point | null; required: boolean }
  | { kind: "choosing"; options: string[]; chosen: number | null }
  | { kind: "marking"; ends: [string, string]; mark: number | null }
);

type PageAsk = { kind: "page"; page: PageContent; keys: string[] };
type CountdownAsk = { kind: "countdown"; page: PageContent; until: number };
type QuestionAsk = { kind: "question"; form: Form; place: string; item: number; items: number };
type BlockAsk = {
  kind: "block";
  isClicked: boolean;
  trials: { order: number; first: number }[];
  nodes: TrialNode[];
  scenes: number[][];
  parts: Part[];
  pause: { key: string; page: PageContent; proceed: string };
};
type Ask = PageAsk | CountdownAsk | QuestionAsk | BlockAsk;

/** An ask as it stood when it was taken up. `clock` turns the page's time into the session's. */
type Turn<Kind = Ask> = { id: string; ask: Kind; done: number; clock: (time: number) => number };
type Ending = {
  name: string;
  text: string;
  code: string;
  address: string;
  pages?: PageContent[];
  link?: string;
  times?: Record<string, number>;
};
/** `dots` is the card's width in the screen's own pixels, which zooming does not change. */
type CardSize = { dots: number; measured: boolean; screen: string };
type Answer = { typed?: string; number?: number | null };
type Step = { onset: number; key?: string; pressed?: number };
type Entry = { kind: "trial" | "reply" | "arrival" | "stop" } & Record<string, unknown>;
