"""Compiles emitted GLSL with glslang, runs it on a Vulkan device, and compares its bits with nolibm's on the CPU.

apt install glslang-tools; pip install vulkan
python examples/glsl_device.py sin exp2 log2
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import vulkan as vk
from device_samples import FORMS, differing, sample

import nolibm

STORAGE, COMPUTE = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, vk.VK_SHADER_STAGE_COMPUTE_BIT
SHARED = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
PLAIN_OPS = "standard without fma, div, sqrt, float64, int64"  # the default of --to glsl


def spirv(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        command = ["glslangValidator", "-V", *flags, "--stdin", "-S", "comp", "-o", "code.spv"]
        done = subprocess.run(command, input=source, cwd=folder, capture_output=True, text=True)
        if done.returncode or "WARNING" in done.stdout:
            raise RuntimeError(done.stdout[:3000])
        return (Path(folder) / "code.spv").read_bytes()


class Device:
    """The first Vulkan device whose name holds `wanted`."""

    def __init__(self, wanted=""):
        found = vk.vkEnumeratePhysicalDevices(vk.vkCreateInstance(vk.VkInstanceCreateInfo(), None))
        names = {vk.vkGetPhysicalDeviceProperties(each).deviceName: each for each in found}
        self.name = next((name for name in names if wanted in name), None)
        if self.name is None:
            raise LookupError(f"no Vulkan device is named {wanted!r}")
        self.physical = names[self.name]
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(self.physical)
        self.family = next(k for k, family in enumerate(families) if family.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])
        self.handle = vk.vkCreateDevice(self.physical, vk.VkDeviceCreateInfo(pQueueCreateInfos=[queue]), None)

    def make(self, kind, **fields):
        """An object that lasts until the dispatch ends."""
        made = getattr(vk, f"vkCreate{kind}")(self.handle, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        self.cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self.handle, made, None)
        return made

    def upload(self, array):
        """A buffer that holds the array, and a view of it."""
        buffer = self.make("Buffer", size=array.nbytes, usage=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
        needs = vk.vkGetBufferMemoryRequirements(self.handle, buffer)
        memories = vk.vkGetPhysicalDeviceMemoryProperties(self.physical)
        allowed = [k for k in range(memories.memoryTypeCount) if needs.memoryTypeBits >> k & 1]
        kind = next(k for k in allowed if memories.memoryTypes[k].propertyFlags & SHARED == SHARED)
        request = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=kind)
        memory = vk.vkAllocateMemory(self.handle, request, None)
        self.cleanup.callback(vk.vkFreeMemory, self.handle, memory, None)
        vk.vkBindBufferMemory(self.handle, buffer, memory, 0)
        view = np.frombuffer(vk.vkMapMemory(self.handle, memory, 0, array.nbytes, 0), array.dtype)
        view[:] = array
        return vk.VkDescriptorBufferInfo(buffer=buffer, range=array.nbytes), view

    def bind(self, buffers):
        slots = [
            vk.VkDescriptorSetLayoutBinding(binding=k, descriptorType=STORAGE, descriptorCount=1, stageFlags=COMPUTE)
            for k in range(len(buffers))
        ]
        layout = self.make("DescriptorSetLayout", pBindings=slots)
        sizes = [vk.VkDescriptorPoolSize(type=STORAGE, descriptorCount=len(buffers))]
        pool = self.make("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        sets = vk.vkAllocateDescriptorSets(
            self.handle, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
        )
        writes = [
            vk.VkWriteDescriptorSet(dstSet=sets[0], dstBinding=k, descriptorType=STORAGE, pBufferInfo=[buffer])
            for k, buffer in enumerate(buffers)
        ]
        vk.vkUpdateDescriptorSets(self.handle, len(writes), writes, 0, None)
        return self.make("PipelineLayout", pSetLayouts=[layout]), sets

    def dispatch(self, code, arrays, workgroups):
        """Bind the arrays in order, run the SPIR-V, and return what they then hold."""
        with ExitStack() as self.cleanup:
            buffers, views = zip(*map(self.upload, arrays), strict=True)
            layout, sets = self.bind(buffers)
            module = self.make("ShaderModule", codeSize=len(code), pCode=code)
            stage = vk.VkPipelineShaderStageCreateInfo(stage=COMPUTE, module=module, pName="main")
            request = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
            pipeline = vk.vkCreateComputePipelines(self.handle, vk.VK_NULL_HANDLE, 1, [request], None)[0]
            self.cleanup.callback(vk.vkDestroyPipeline, self.handle, pipeline, None)
            pool = self.make("CommandPool", queueFamilyIndex=self.family)
            request = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            commands = vk.vkAllocateCommandBuffers(self.handle, request)[0]
            vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
            vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
            vk.vkCmdBindDescriptorSets(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, sets, 0, None)
            vk.vkCmdDispatch(commands, workgroups, 1, 1)
            seen = vk.VkMemoryBarrier(
                srcAccessMask=vk.VK_ACCESS_SHADER_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT
            )
            stages = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, vk.VK_PIPELINE_STAGE_HOST_BIT
            vk.vkCmdPipelineBarrier(commands, *stages, 0, 1, [seen], 0, None, 0, None)
            vk.vkEndCommandBuffer(commands)
            queue = vk.vkGetDeviceQueue(self.handle, self.family, 0)
            vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
            vk.vkQueueWaitIdle(queue)
            return [view.copy() for view in views]


def compare(device, name, count=1 << 18, fmt="float32", soft_float=False):
    graph = nolibm.graph(name, fmt, ops="standard" if soft_float else PLAIN_OPS)
    inputs, wanted = sample(graph, count)
    code = spirv(nolibm.emit(graph, to="glsl", soft_float=soft_float))
    got = device.dispatch(code, [*inputs, *map(np.zeros_like, wanted)], 64)
    return f"{differing(got[len(inputs) :], wanted).sum()} of {count} differ"


if __name__ == "__main__":
    device = Device()
    print(device.name)
    for name in sys.argv[1:]:
        for fmt, soft_float in FORMS:
            print(f"{name} {fmt}{' soft-float' * soft_float}: {compare(device, name, fmt=fmt, soft_float=soft_float)}")
