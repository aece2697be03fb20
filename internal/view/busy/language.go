package busy

import (
	"cmp"
	"strings"
)

const english, chinese = "en", "zh"

func localeLanguage(getenv func(string) string) string {
	if strings.HasPrefix(cmp.Or(getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG")), chinese) {
		return chinese
	}
	return english
}

// phrases frame a trace. The trace, its labels and its wrong answers are never translated.
type phrases struct {
	title, model, question, start, answer string
	thinking, executing                   string
	looping, farewell, noSteps            string

	disconnect, timeout incidentPhrases

	metrics, score, successRate, time, steps, incidents, retries string
}

type incidentPhrases struct{ failed, retrying, recovered, gaveUp string }

func phrasesIn(language string) phrases {
	if language == chinese {
		return phrases{
			title: "ReAct 智能体工作中", model: "模型", question: "问题", start: "开始推理...", answer: "最终答案",
			thinking: "思考中...", executing: "执行中...",
			looping: "循环模式：按 Ctrl+C 停止", farewell: "已停止，再见。", noSteps: "第 %d 条记录没有可播放的步骤",
			disconnect: incidentPhrases{"模型连接已断开", "正在重新连接", "已重新连接", "无法重新连接，跳过此步骤"},
			timeout:    incidentPhrases{"动作执行超时", "正在重试", "重试成功", "重试均已失败，继续下一步"},
			metrics:    "运行指标（模拟）", score: "评分", successRate: "成功率", time: "耗时", steps: "步骤数",
			incidents: "意外事件", retries: "重试次数",
		}
	}
	return phrases{
		title: "ReAct agent at work", model: "Model", question: "Question", start: "Starting to reason...", answer: "Final answer",
		thinking: "Thinking...", executing: "Executing...",
		looping: "Loop mode: press Ctrl+C to stop", farewell: "Stopped. Goodbye.", noSteps: "Trace %d has no steps to play",
		disconnect: incidentPhrases{"The model disconnected", "Reconnecting", "Reconnected", "Could not reconnect; skipping this step"},
		timeout:    incidentPhrases{"The action timed out", "Retrying", "The retry succeeded", "Every retry failed; moving on"},
		metrics:    "Metrics (simulated)", score: "Judge score", successRate: "Success rate", time: "Time", steps: "Steps",
		incidents: "Incidents", retries: "Retries",
	}
}
