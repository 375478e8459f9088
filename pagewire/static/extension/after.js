"use strict";(()=>{window.Pagewire?.connect().catch(()=>{});})();
