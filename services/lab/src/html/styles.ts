import { CHART_CSS } from './chart.ts';

export const STYLES = `
:root{color-scheme:light dark;--good:#0a7d55;--bad:#c21f32;--rule:#8886;font:16px/1.4 system-ui,sans-serif;font-variant-numeric:tabular-nums}
@media (prefers-color-scheme:dark){:root{--good:#43d69d;--bad:#ff7d8a}}
*{box-sizing:border-box;margin:0}
body{max-width:56rem;margin:auto;padding:1rem;overflow-wrap:anywhere}
main>*,footer{margin-top:1.4rem;break-inside:avoid}
h1{font-size:1.6rem}
h2{font-size:1rem;margin-bottom:.3rem}
p{white-space:pre-line}
.quiet{opacity:.75;font-size:.9rem}
.good{color:var(--good)}
.bad{color:var(--bad)}
.conclusion{padding:.5rem .8rem;border-left:.3rem solid;background:#8881;font-weight:600}
table{width:100%;border-collapse:collapse}
th,td{padding:.25rem .7rem .25rem 0;text-align:left;vertical-align:top;border-bottom:1px solid var(--rule)}
.short{overflow-wrap:normal}
ol,ul{padding:0;list-style:none}
li{display:grid;grid-template-columns:minmax(0,1fr) minmax(0,3fr);gap:.7rem;padding:.2rem 0}
li i{display:block;height:.6rem;min-width:1px;background:currentColor}
pre{padding:.6rem;background:#8881;font-size:.8rem;white-space:pre-wrap}
.charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(22rem,100%),1fr));gap:1.6rem 2.5rem}
@media (max-width:40rem){
table{font-size:.85rem}
.wide thead,.wide td:empty{display:none}
.wide tr{display:flex;flex-wrap:wrap;row-gap:.4rem;padding:.3rem 0;border-bottom:1px solid var(--rule)}
.wide td{border:0;padding:0 .9rem 0 0}
.wide td::before{content:attr(data-head);display:block;min-height:1.4em;overflow-wrap:anywhere;font-size:.75rem;opacity:.75}
}${CHART_CSS}`;
