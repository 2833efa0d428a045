import * as common from '@grafana/grafana-foundation-sdk/common';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as stat from '@grafana/grafana-foundation-sdk/stat';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';
import { QUERIES, type Query } from '../../services/lab/src/queries.ts';

const DATASOURCE = { type: 'prometheus', uid: 'prometheus' };
const REFRESH = '2s';

type Unit = 'percentunit' | 'reqps' | 'ops' | 's' | 'bytes' | 'Bps' | 'short';
type Panel = timeseries.PanelBuilder | stat.PanelBuilder;

const target = ({ expr, legend }: Query, n: number): prometheus.DataqueryBuilder =>
  new prometheus.DataqueryBuilder()
    .expr(expr)
    .legendFormat(legend)
    .refId(String.fromCharCode(65 + n));

/** `base` is the colour below the first step. */
function thresholds(base: string, steps: Record<string, number>): dashboard.ThresholdsConfigBuilder {
  const above = Object.entries(steps).map(([color, value]) => ({ color, value }));
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ color: base, value: null }, ...above]);
}

/** `lines` rules a dashed line of each colour at its value. */
export function graph(
  title: string,
  description: string,
  unit: Unit,
  queries: Query[],
  lines?: Record<string, number>,
): timeseries.PanelBuilder {
  const panel = new timeseries.PanelBuilder()
    .title(title)
    .description(description)
    .unit(unit)
    .datasource(DATASOURCE)
    .targets(queries.map(target))
    .min(0)
    .lineWidth(2)
    .fillOpacity(10)
    .showPoints(common.VisibilityMode.Never)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .span(12)
    .height(8);
  if (!lines) return panel;
  const dashed = new common.GraphThresholdsStyleConfigBuilder().mode(common.GraphThresholdsStyleMode.Dashed);
  return panel.axisSoftMax(1).thresholds(thresholds('transparent', lines)).thresholdsStyle(dashed);
}

const UNKNOWN: dashboard.ValueMapping = {
  type: dashboard.MappingType.SpecialValue,
  options: { match: dashboard.SpecialValueMatch.NullAndNan, result: { text: 'unknown', color: 'text' } },
};

/** The value at this moment, so that a server that has stopped reporting does not show its last one. */
export function figure(
  title: string,
  description: string,
  unit: Unit,
  query: Query,
  base: string,
  steps: Record<string, number> = {},
): stat.PanelBuilder {
  return new stat.PanelBuilder()
    .title(title)
    .description(description)
    .unit(unit)
    .decimals(0)
    .datasource(DATASOURCE)
    .withTarget(target(query, 0).instant())
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['last']))
    .noValue('unknown')
    .mappings([UNKNOWN])
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Thresholds))
    .thresholds(thresholds(base, steps))
    .span(6)
    .height(4);
}

/** A tile for each series, with its name: red if it is 1, and green if it is 0. */
export function lights(title: string, description: string, query: Query): stat.PanelBuilder {
  return figure(title, description, 'short', query, 'green', { red: 1 })
    .textMode(common.BigValueTextMode.Name)
    .colorMode(common.BigValueColorMode.Background)
    .span(24)
    .height(3);
}

/** Lists the k6 runs in the time range, newest first. "All" also takes in series that have no run's id. */
export function runPicker(): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder('run')
    .label('Run')
    .description('An id from "shelflife runs". Widen the time range to reach earlier ones.')
    .datasource(DATASOURCE)
    .query('label_values(k6_http_reqs_total, testid)')
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalDesc)
    .includeAll(true)
    .allValue('.*')
    .current({ text: 'All', value: '$__all' });
}

/** The SDK puts links and annotations in a menu, and has no value for "in plain view" but a missing one. */
const inPlainView = <T extends { placement?: string }>({ placement, ...control }: T): Omit<T, 'placement'> => control;

/** Classic dashboard JSON, with each change of stage marked on every graph. */
export function board(
  uid: string,
  title: string,
  panels: Panel[],
  variables: dashboard.QueryVariableBuilder[] = [],
): dashboard.Dashboard {
  const builder = new dashboard.DashboardBuilder(title)
    .uid(`shelflife-${uid}`)
    .tags(['shelflife'])
    .variables(variables)
    .time({ from: 'now-5m', to: 'now' })
    .refresh(REFRESH)
    .timepicker(new dashboard.TimePickerBuilder().refreshIntervals(['1s', REFRESH, '10s', '1m']))
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder('Shelflife')
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(['shelflife'])
        .keepTime(true),
    );
  for (const [n, panel] of panels.entries()) builder.withPanel(panel.id(n + 1));

  // The SDK's annotation builder lacks the fields that a Prometheus annotation needs.
  const stages = {
    ...new dashboard.AnnotationQueryBuilder()
      .name('Stage')
      .datasource(DATASOURCE)
      .enable(true)
      .iconColor('purple')
      .build(),
    target: {
      expr: QUERIES.stageChanges.expr,
      interval: '1s',
      refId: 'Stage',
    } as unknown as dashboard.AnnotationQuery['target'],
    titleFormat: QUERIES.stageChanges.legend,
  };
  const built = builder.build();
  return { ...built, links: built.links?.map(inPlainView), annotations: { list: [inPlainView(stages)] } };
}
