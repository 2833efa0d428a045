import { type Static, type TEnum, Type } from 'typebox';

const onOff = (description: string): TEnum<['on', 'off']> => Type.Enum(['on', 'off'], { description });

export const STAGE_NAMES = ['baseline', 'cached', 'tuned'] as const;
export type Stage = (typeof STAGE_NAMES)[number];

export const SwitchesSchema = Type.Object(
  {
    cache: onOff('Keep whole pages in Redis.'),
    memory: onOff('Keep ready-to-send pages in each process too.'),
    replica: Type.Enum(['on', 'search', 'off'], {
      description: 'What the replica answers: search and misses, search only, or nothing.',
    }),
    refresh: onOff('On a write, swap the changed section into the cached page instead of deleting it.'),
    share: onOff('Let concurrent misses wait for one load.'),
    oneQuery: onOff('Load a page in one statement instead of 8.'),
    lists: onOff('Keep search results in the cache too, which makes them as fresh as pages.'),
    lock: onOff('Queue the writers of a product in Redis.'),
    guard: onOff('Never serve a page below its floor. Off is unsafe, and lasts five minutes.'),
    ttlSeconds: Type.Integer({ minimum: 1, maximum: 86_400, description: 'The longest that any copy lives.' }),
    cacheNodes: Type.Integer({ minimum: 1, maximum: 64, description: 'How many of the Redis nodes hold pages.' }),
    placement: Type.Enum(['ring', 'modulo'], { description: 'How pages are spread over those nodes.' }),
  },
  { additionalProperties: false },
);
export type Switches = Static<typeof SwitchesSchema>;

type Preset = Omit<Switches, 'ttlSeconds' | 'cacheNodes' | 'placement'>;

const SAFE = { lock: 'on', guard: 'on' } as const;

/** A stage is a preset of switches. It leaves the TTL and the cache nodes as they are. */
export const STAGES: Record<Stage, Preset> = {
  baseline: {
    ...SAFE,
    cache: 'off',
    memory: 'off',
    replica: 'off',
    refresh: 'off',
    share: 'off',
    oneQuery: 'off',
    lists: 'off',
  },
  cached: {
    ...SAFE,
    cache: 'on',
    memory: 'off',
    replica: 'search',
    refresh: 'off',
    share: 'on',
    oneQuery: 'off',
    lists: 'off',
  },
  tuned: { ...SAFE, cache: 'on', memory: 'on', replica: 'on', refresh: 'on', share: 'on', oneQuery: 'on', lists: 'on' },
};

export function stageOf(switches: Switches): Stage | 'custom' {
  const matches = (stage: Stage): boolean =>
    Object.entries(STAGES[stage]).every(([name, value]) => switches[name as keyof Preset] === value);
  return STAGE_NAMES.find(matches) ?? 'custom';
}
