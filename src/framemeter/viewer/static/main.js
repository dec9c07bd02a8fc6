import { initControls } from "./controls.js";
import { initFindings } from "./findings.js";
import { initFrameChart } from "./frame-chart.js";
import { initFrameDetail } from "./frame-detail.js";
import { initLoader } from "./loader.js";
import { initPanels } from "./panels.js";
import { initTimeline } from "./timeline.js";
import { initUrlState } from "./url-state.js";

initControls();
initFrameChart();
initFrameDetail();
initFindings();
initTimeline();
initPanels();
initUrlState();
initLoader();
